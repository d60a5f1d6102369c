// A strip along each border edge: a rolled hem, a seam's stitches, or a tear's loose threads.

#include "positions.glsl"

layout(location = 0) in vec4 edge;  // its two vertices, its length at rest and a random number
layout(location = 1) in vec4 start_mapping;
layout(location = 2) in vec4 end_mapping;

const float THREADS = 9.0;  // in one breadth of a torn edge

uniform sampler2D normals;
uniform float breadth;  // m: a hem's radius, a stitch's pitch, or the longest loose thread

out vec3 point;
out vec3 front_normal;
out vec2 weave;
out vec2 uv;
out float hollow;
out vec2 strip;  // along the edge in stitches or threads; across it in breadths, or a hem's side

void main() {
    bool is_end = (gl_VertexID & 1) == 1;
    float row = float(gl_VertexID >> 1);
    int vertex = int(is_end ? edge.y : edge.x);
    vec4 form = texelFetch(normals, ivec2(vertex % NORMALS_A_ROW, vertex / NORMALS_A_ROW), 0);
    vec3 along = position_of(int(edge.y)) - position_of(int(edge.x));
    along /= max(length(along), 1e-12);
    vec3 inward = cross(form.xyz, along);
    vec4 mapping = is_end ? end_mapping : start_mapping;
    weave = mapping.xy;
    uv = mapping.zw;
    hollow = form.w;
    front_normal = form.xyz;
    point = position_of(vertex);
    float lift = 0.0;

#if EDGE == HEM
    // Five rows go round the edge from the front to the back. The outer two taper into the cloth.
    float turn = (row - 2.0) * 1.2;
    bool tapers = abs(row - 2.0) > 1.5;
    vec3 outward = tapers ? sign(turn) * form.xyz + 0.3 * inward : sin(turn) * form.xyz - cos(turn) * inward;
    point += breadth * (tapers ? 4.0 * inward : outward + 0.5 * inward);
    front_normal = outward;
    hollow = 0.0;
    strip = vec2(0.0, turn);
#elif EDGE == SEAM
    strip = vec2(is_end ? max(round(edge.z / breadth), 1.0) : 0.0, 1.3 * row - 0.2);
    point += strip.y * breadth * inward;
    lift = 0.25 * breadth;
#else
    // The threads fan out, so that they close the wedges at corners.
    float threads = max(round(THREADS * edge.z / breadth), 1.0);
    strip = vec2(floor(997.0 * edge.w) + (is_end ? threads : 0.0), 1.3 * row - 1.0);
    point += breadth * (strip.y * inward + (1.0 - row) * (edge.w - 0.5) * (along + form.xyz));
    lift = 0.05 * breadth;
#endif
    gl_Position = world_to_clip * vec4(point + lift * normalize(eye - point), 1.0);
}
