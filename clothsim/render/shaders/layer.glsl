// The premultiplied layer, to lay over the studio. Without multisampling, it softens the edges.

#if SAMPLES
uniform sampler2DMS layer;
#else
uniform sampler2D layer;
#endif
uniform sampler2D occlusion;

vec4 shade(vec2 pixel) {
#if SAMPLES
    vec4 color = vec4(0.0);
    for (int number = 0; number < SAMPLES; ++number) color += texelFetch(layer, ivec2(pixel), number);
    color /= float(SAMPLES);
#else
    // Off centre, one filtered look-up blends four pixels: all that software rendering can afford.
    vec4 color = textureLod(layer, (pixel + 0.35) * pixel_size, 0.0);
#endif
#if OCCLUDED
    // Four filtered look-ups average a 4 × 4 block.
    float hidden = 0.0;
    for (int corner = 0; corner < 4; ++corner) {
        vec2 offset = vec2(corner & 1, corner >> 1) * 2.0 - 1.0;
        hidden += 0.25 * textureLod(occlusion, (pixel + 0.5 + offset) * pixel_size, 0.0).r;
    }
    float dark = 0.85 * hidden;
    color = vec4(color.rgb * (1.0 - dark), mix(color.a, 1.0, dark));
#endif
    return color;
}
