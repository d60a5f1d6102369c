// A pixel a vertex: the front's normal and how hollow it is, gathered from the triangles around.

#include "positions.glsl"

uniform isamplerBuffer fans;
uniform isamplerBuffer corners;

vec4 shade(vec2 pixel) {
    int vertex = int(pixel.x) + NORMALS_A_ROW * int(pixel.y);
    if (vertex >= textureSize(fans)) return vec4(0.0);
    vec3 point = position_of(vertex);
    ivec2 fan = texelFetch(fans, vertex).xy;
    vec3 normal = vec3(0.0);
    vec3 pull = vec3(0.0);
    float spread = 1e-30;
    for (int corner = fan.x; corner < fan.y; ++corner) {
        ivec2 others = texelFetch(corners, corner).xy;
        vec3 first = (position_of(others.x) - point) / scenery_size;
        vec3 second = (position_of(others.y) - point) / scenery_size;
        normal += cross(first, second);
        pull += first + second;
        spread += dot(first, first) + dot(second, second);
    }
    normal /= max(length(normal), 1e-18);
    float curvature = 0.06 * dot(pull, normal) / spread;
    return vec4(normal, curvature / (1.0 + abs(curvature)));
}
