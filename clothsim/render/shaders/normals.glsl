// A pixel a vertex: the front's normal and how hollow it is, gathered from the triangles around.

#include "positions.glsl"

uniform isamplerBuffer fans;
uniform isamplerBuffer corners;
uniform isamplerBuffer twins;  // the vertices that share its place on a closed seam, or -1

const float CREASE = -0.7;  // a cosine: the sides of a seam that is folded flat keep their normals

vec4 form_of(int vertex) {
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

vec4 shade(vec2 pixel) {
    int vertex = int(pixel.x) + NORMALS_A_ROW * int(pixel.y);
    if (vertex >= textureSize(fans)) return vec4(0.0);
    vec4 own = form_of(vertex);
    ivec4 others = vertex < textureSize(twins) ? texelFetch(twins, vertex) : ivec4(-1);
    vec4 sum = vec4(0.0);
    float count = 0.0;
    for (int k = 0; k < 4 && others[k] >= 0; ++k) {
        vec4 form = form_of(others[k]);
        sum += dot(form.xyz, own.xyz) > CREASE ? form : own;
        count += 1.0;
    }
    return count > 0.0 ? vec4(sum.xyz / max(length(sum.xyz), 1e-18), sum.w / count) : own;
}
