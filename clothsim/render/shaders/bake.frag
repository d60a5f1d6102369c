// The front of a cloth, unlit, over a rectangle of its UVs.

#include "textile.glsl"

uniform vec3 front_color;
uniform vec4 uv_rectangle;  // a corner, then the sides
uniform vec4 weave_rectangle;

in vec2 screen;
out vec4 pixel;

void main() {
    vec2 share = 0.5 + 0.5 * screen;
    vec2 weave = weave_rectangle.xy + share * weave_rectangle.zw;
    vec3 color = printed(patterned(front_color, weave), uv_rectangle.xy + share * uv_rectangle.zw, 1.0);
    woven(color, weave);
    pixel = vec4(mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color)), 1.0);
}
