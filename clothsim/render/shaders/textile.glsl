// What is dyed, printed and woven into a cloth. The numbers follow `model/appearance.py`.

#define CHECK 1
#define STRIPES 2
#define TARTAN 3
#define DOTS 4

#define PLAIN_WEAVE 0
#define TWILL 1
#define SATIN 2
#define KNIT 3
#define GRAIN 4

uniform vec4 pattern_color;  // with 0 in alpha, a tint of the dye is used instead
uniform float repeats;       // of the pattern
uniform sampler2D fibres;    // four channels of white noise
uniform sampler2D image;
uniform mat3 to_image;       // from the cloth's UVs
uniform bool tiled;

// The share of a pixel covered by stripes of `width`, one a unit. Integrated, so it never shimmers.
vec2 stripes(vec2 at, float width) {
    vec2 span = fwidth(at) + 1e-4;
    vec2 low = at + 0.5 * (width - span);
    vec2 high = low + span;
    return ((floor(high) - floor(low)) * width + min(fract(high), width) - min(fract(low), width)) / span;
}

// Threads, one a unit, from -1 to 1. They fade out before they could beat against the pixels.
vec2 threads(vec2 at) {
    return (abs(fract(at) * 4.0 - 2.0) - 1.0) * clamp(2.0 - 4.0 * fwidth(at), 0.0, 1.0);
}

// Noise from -1 to 1, with this many cells along the cloth.
vec4 noise(vec2 at, vec2 cells) {
#if FIBRES
    return 2.0 * texture(fibres, at * cells / 128.0) - 1.0;
#else
    return vec4(0.0);
#endif
}

vec3 patterned(vec3 dye, vec2 at) {
    vec3 ink = mix(0.55 * sqrt(dye) + 0.15, pattern_color.rgb, pattern_color.a);
    at *= repeats;
#if PATTERN == CHECK
    vec2 bands = stripes(at + 0.5, 0.5);
    vec2 lines = stripes(at, 0.03);
    return mix(dye * (1.08 - 0.13 * (bands.x + bands.y)), ink, 0.3 * max(lines.x, lines.y));
#elif PATTERN == STRIPES
    return mix(dye, ink, stripes(at, 0.45).y);
#elif PATTERN == TARTAN
    vec2 bands = stripes(at + 0.5, 0.44) - 0.6 * stripes(at + 0.5, 0.12);
    vec2 lines = stripes(at, 0.05);
    return mix(dye * (1.25 - 0.55 * (bands.x + bands.y)), ink, 0.4 * (lines.x + lines.y));
#elif PATTERN == DOTS
    vec2 turned = vec2(at.x + at.y, at.x - at.y);
    float blur = length(fwidth(at)) + 1e-4;
    float spot = clamp((0.22 - length(fract(turned) - 0.5)) / blur + 0.5, 0.0, 1.0);
    return mix(dye, ink, mix(spot, 0.15, clamp(2.0 * blur - 0.5, 0.0, 1.0)));
#else
    return dye;
#endif
}

vec3 printed(vec3 color, vec2 uv, float strength) {
#if PRINTED
    vec2 at = (to_image * vec3(uv, 1.0)).xy;
    vec2 border = 0.5 / vec2(textureSize(image, 0));
    vec4 print = texture(image, tiled ? at : clamp(at, border, 1.0 - border));
    vec2 inside = clamp((0.5 - abs(at - 0.5)) / (fwidth(at) + 1e-6) + 0.5, 0.0, 1.0);
    return mix(color, print.rgb, print.a * strength * (tiled ? 1.0 : inside.x * inside.y));
#else
    return color;
#endif
}

// Works the weave into a colour. Returns how it tilts the surface, which only highlights show.
vec3 woven(inout vec3 color, vec2 at) {
#if WEAVE == PLAIN_WEAVE
    vec2 over = threads(at * 170.0);
    float slubs = noise(at, vec2(420.0, 45.0)).r + noise(at, vec2(45.0, 420.0)).g;
    color *= 1.0 + 0.2 * over.x * over.y + 0.08 * slubs;
#elif WEAVE == TWILL
    // Pale weft shows between the ribs, more of it where the yarn runs thin.
    float rib = threads(vec2(at.x + at.y) * 105.0).x;
    float slubs = noise(at, vec2(380.0, 40.0)).r + 0.6 * noise(at, vec2(400.0)).g;
    color = mix(color * 0.85, 0.4 * sqrt(color) + 0.06, clamp(0.17 + 0.15 * rib + 0.16 * slubs, 0.0, 1.0));
#elif WEAVE == SATIN
    return 0.012 * noise(at, vec2(14.0, 520.0)).rgb;
#elif WEAVE == KNIT
    float wale = threads(at * 110.0).x;
    color *= 1.0 + 0.14 * wale + 0.1 * threads(vec2(at.y * 130.0 + 0.4 * wale)).x + 0.1 * noise(at, vec2(300.0)).r;
#elif WEAVE == GRAIN
    vec4 pores = noise(at, vec2(260.0));
    color *= 1.0 + 0.12 * pores.a + 0.1 * noise(at, vec2(13.0)).r + 0.08 * noise(at.yx, vec2(41.0)).g;
    return 0.11 * pores.rgb;
#endif
    return vec3(0.0);
}
