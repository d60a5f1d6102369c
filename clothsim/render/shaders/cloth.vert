// Each vertex gathers its normal and curvature from the triangles around it.

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;

uniform samplerBuffer positions;  // x, y and z apart: three-channel buffers need OpenGL 4
uniform isamplerBuffer fans;
uniform isamplerBuffer corners;
uniform samplerBuffer looks;

out vec3 point;
out vec3 front_normal;
out vec2 weave;   // centred on the cloth, in lengths of its longest side
out float hollow; // positive in a valley of the front side, negative on a ridge
flat out vec3 front_color;
flat out vec3 back_color;

vec3 edge_to(int vertex) {
    return vec3(texelFetch(positions, 3 * vertex).r,
                texelFetch(positions, 3 * vertex + 1).r,
                texelFetch(positions, 3 * vertex + 2).r) - position;
}

void main() {
    ivec3 fan = texelFetch(fans, gl_VertexID).xyz;
    vec3 normal = vec3(0.0);
    vec3 pull = vec3(0.0);
    float spread = 1e-30;
    for (int corner = fan.x; corner < fan.y; ++corner) {
        ivec2 others = texelFetch(corners, corner).xy;
        vec3 first = edge_to(others.x) / stage_size;
        vec3 second = edge_to(others.y) / stage_size;
        normal += cross(first, second);
        pull += first + second;
        spread += dot(first, first) + dot(second, second);
    }
    front_normal = normal / max(length(normal), 1e-18);
    float curvature = 0.06 * dot(pull, front_normal) / spread;
    hollow = curvature / (1.0 + abs(curvature));

    vec3 extent = texelFetch(looks, 3 * fan.z + 2).xyz;
    weave = (uv - extent.xy) / extent.z;
    front_color = texelFetch(looks, 3 * fan.z).rgb;
    back_color = texelFetch(looks, 3 * fan.z + 1).rgb;
    point = position;
    gl_Position = world_to_clip * vec4(position, 1.0);
}
