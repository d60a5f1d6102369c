// Lays the premultiplied layer over the studio. Without multisampling, it softens the edges.

uniform sampler2D layer;
uniform sampler2D occlusion;  // at half the size
uniform vec2 pixel_size;
out vec4 pixel;

void main() {
    // Off centre, one filtered look-up blends four pixels: all that software rendering can afford.
    pixel = textureLod(layer, (gl_FragCoord.xy + 0.35 * SMOOTH_EDGES) * pixel_size, 0.0);
#if OCCLUDED
    vec2 texel = 1.0 / vec2(textureSize(occlusion, 0));
    vec2 at = (0.5 * floor(gl_FragCoord.xy) + 0.5) * texel;
    float hidden = 0.0;
    for (int corner = 0; corner < 4; ++corner) {
        vec2 offset = vec2(corner & 1, corner >> 1) * 2.0 - 1.0;
        hidden += 0.25 * textureLod(occlusion, (floor(at / texel + 0.5) + offset) * texel, 0.0).r;
    }
    float dark = 0.75 * hidden;
    pixel = vec4(pixel.rgb * (1.0 - dark), mix(pixel.a, 1.0, dark));
#endif
}
