// Takes a premultiplied picture between sRGB and linear light.

uniform sampler2D source;
uniform float power;
uniform float gain;
out vec4 pixel;

void main() {
    vec4 color = texelFetch(source, ivec2(gl_FragCoord.xy), 0);
    vec3 straight = color.rgb / max(color.a, 1e-6);
    pixel = gain * color.a * vec4(pow(straight + 1e-9, vec3(power)), 1.0);
}
