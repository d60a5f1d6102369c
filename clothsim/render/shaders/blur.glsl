// A Gaussian blur of the silhouette, across or down. Red is blurred a little and the rest a lot.

uniform sampler2D source;
uniform float texel;
uniform float softness;  // scales the width of the blur

vec4 shade(vec2 pixel) {
    vec2 centre = pixel * texel;
    vec2 stride = texel * vec2(1 - DOWN, DOWN);
    vec2 spreads = softness * softness * vec2(1.0 + 0.012 * REACH * REACH, 0.25 * REACH * REACH);
    // Each weight follows from the last by two products, which spares software an `exp` a tap.
    vec2 ratio = exp(-1.0 / spreads);
    vec2 growth = ratio * ratio;
    vec2 weights = vec2(1.0);
    vec2 total = weights;
    vec3 covered = textureLod(source, centre, 0.0).rgb;
    for (int tap = 1; tap <= REACH; ++tap) {
        weights *= ratio;
        ratio *= growth;
        vec2 offset = float(tap) * stride;
        covered += weights.xyy * (textureLod(source, centre + offset, 0.0) + textureLod(source, centre - offset, 0.0)).rgb;
        total += 2.0 * weights;
    }
    return vec4(covered / total.xyy, 1.0);
}
