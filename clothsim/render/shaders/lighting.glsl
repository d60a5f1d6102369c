// The studio's lamps, as cloth and props both see them.

uniform sampler2DShadow shadow_depth;

#define KEY lamps[0]
#define FILL lamps[1]
#define RIM lamps[2]
#define SKY surroundings[0]
#define GROUND surroundings[1]

// The sum of some of the look-ups, which lie on a spiral from `at` outwards.
float shadow_taps(vec3 at, int first, int end) {
    float lit = 0.0;
    for (int tap = first; tap < end; ++tap) {
        float turn = 0.64 + 2.4 * float(tap);
        vec2 offset = sqrt(float(tap) + 0.5) * vec2(cos(turn), sin(turn));
        lit += textureLod(shadow_depth, at + vec3(offset * shadow_texel.x, 0.0), 0.0);
    }
    return lit;
}

// The share of the key light that reaches a point.
float key_visibility(vec3 point, vec3 normal) {
    float facing = dot(normal, key_light);
    // Looking up from just off the lit side keeps the surface from shadowing itself.
    vec3 at = light_coordinates(point + normal * (facing > 0.0 ? 2.0 : -2.0) * shadow_texel.y);
    at.z = min(at.z, 1.0);
#if SHADOW_TAPS > 6
    // Where the middle and the outer five agree, no edge runs between them.
    float lit = shadow_taps(at, 0, 1) + shadow_taps(at, SHADOW_TAPS - 5, SHADOW_TAPS);
    if (lit == 0.0 || lit == 6.0) lit *= float(SHADOW_TAPS) / 6.0;
    else lit += shadow_taps(at, 1, SHADOW_TAPS - 5);
#else
    float lit = shadow_taps(at, 0, SHADOW_TAPS);
#endif
    // At grazing angles the map is too coarse to trust, and there is little light to block.
    return lit / float(SHADOW_TAPS) * smoothstep(0.0, 0.2, abs(facing));
}

vec3 fill_light() {
    return camera_axes * vec3(0.699, 0.15, 0.699);
}

vec3 ambient(vec3 normal) {
    vec3 rim_light = camera_axes * vec3(0.8, 0.3, -0.52);
    return mix(GROUND, SKY, 0.5 + 0.5 * normal.y) + FILL * max(dot(normal, fill_light()), 0.0)
           + RIM * max(dot(normal, rim_light), 0.0);
}

// The key light on a matt surface, wrapped a little way round it.
float wrapped(float facing) {
    return max((facing + 0.15) / 1.15, 0.0);
}

// A highlight that is 1 at its centre. Schlick's fraction stands in for a power.
float highlight(vec3 normal, vec3 view, vec3 light, float tightness) {
    float aligned = max(dot(normal, normalize(view + light)), 0.0);
    float lobe = aligned / (tightness - tightness * aligned + aligned);
    return lobe * lobe * clamp(4.0 * dot(normal, light), 0.0, 1.0);
}
