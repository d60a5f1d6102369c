// The shadow map's square, cast along the light onto the floor.

out vec2 map;
out vec3 point;

void main() {
    map = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec3 corner = (inverse(world_to_light) * vec4(map * 2.0 - 1.0, 0.0, 1.0)).xyz;
    point = corner - key_light * (corner.y - scenery_centre.y) / key_light.y;
    gl_Position = world_to_clip * vec4(point, 1.0);
    gl_Position.z = 0.0;  // The clip planes hug the cloth; the floor must not be cut by them.
}
