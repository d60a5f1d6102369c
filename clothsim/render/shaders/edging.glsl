// What the strips of `edging.vert` add to the fabric. Returns how much of the pixel they cover.

#if EDGE
in vec2 strip;
#endif

// The share of a pixel that lies within `width` of 0.
float band(float at, float width) {
    float span = fwidth(at) + 1e-5;
    return clamp((min(at + 0.5 * span, 0.5 * width) - max(at - 0.5 * span, -0.5 * width)) / span, 0.0, 1.0);
}

float edged(inout vec3 color) {
#if EDGE == SEAM
    // A dark groove where the panels meet, and beside it a row of stitches in a paler thread.
    float groove = 0.6 * band(strip.y, 0.26);
    float thread = band(strip.y - 0.65, 0.17) * stripes(strip + 0.5, 0.7).x;
    color = mix(0.25 * color, 0.6 * sqrt(color) + 0.1, thread / max(groove + thread, 1e-4));
    return min(groove + thread, 1.0);
#elif EDGE == TORN
    // Most threads have snapped short. Bared of their dye, the ends are paler.
    float chance = fract(43758.5 * sin(12.9898 * floor(strip.x)));
    float reach = 0.1 + 0.9 * chance * chance * chance;
    float thread = stripes(strip + 0.5, 0.55).x * clamp((strip.y + reach) / (fwidth(strip.y) + 1e-5), 0.0, 1.0);
    color = mix(color, 0.6 * sqrt(color) + 0.1, 0.5 * (1.0 - smoothstep(-0.2, 0.3, strip.y)));
    return thread;
#else
    return 1.0;
#endif
}
