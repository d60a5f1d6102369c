// A square that faces the eye, one an instance.

layout(location = 0) in vec3 centre;
uniform float radius;  // as a share of the picture's height
out vec2 offset;       // -1 to 1

void main() {
    offset = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    float depth = dot(eye - centre, camera_axes[2]);
    // Never so large that the pins hide a distant cloth.
    float size = min(2.0 * radius * view_slopes.y * depth, 4.0 * radius * scenery_size);
    // Brought forward so that the cloth it sits on does not cut it in half.
    vec3 front = centre + 2.0 * size * normalize(eye - centre);
    gl_Position = world_to_clip * vec4(front + camera_axes * vec3(offset * size, 0.0), 1.0);
}
