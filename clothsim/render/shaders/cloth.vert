// Each vertex gathers its normal and curvature from the triangles around it.

layout(location = 0) in float vertex_number;
layout(location = 1) in vec4 mapping;

uniform samplerBuffer positions;  // x, y and z apart: three-channel buffers need OpenGL 4
uniform isamplerBuffer fans;
uniform isamplerBuffer corners;
uniform samplerBuffer values;

out vec3 point;
out vec3 front_normal;
out vec2 weave;   // centred on the cloth, in lengths of its longest side
out vec2 uv;
out float hollow; // positive in a valley of the front side, negative on a ridge
out float value;  // of a colour map, 0 to 1

vec3 position_of(int vertex) {
    return vec3(texelFetch(positions, 3 * vertex).r,
                texelFetch(positions, 3 * vertex + 1).r,
                texelFetch(positions, 3 * vertex + 2).r);
}

void main() {
    int vertex = int(vertex_number);
    point = position_of(vertex);
    ivec2 fan = texelFetch(fans, vertex).xy;
    vec3 normal = vec3(0.0);
    vec3 pull = vec3(0.0);
    float spread = 1e-30;
    for (int corner = fan.x; corner < fan.y; ++corner) {
        ivec2 others = texelFetch(corners, corner).xy;
        vec3 first = (position_of(others.x) - point) / stage_size;
        vec3 second = (position_of(others.y) - point) / stage_size;
        normal += cross(first, second);
        pull += first + second;
        spread += dot(first, first) + dot(second, second);
    }
    front_normal = normal / max(length(normal), 1e-18);
    float curvature = 0.06 * dot(pull, front_normal) / spread;
    hollow = curvature / (1.0 + abs(curvature));
    weave = mapping.xy;
    uv = mapping.zw;
#if MAPPED
    value = texelFetch(values, vertex).r;
#else
    value = 0.0;
#endif
    gl_Position = world_to_clip * vec4(point, 1.0);
}
