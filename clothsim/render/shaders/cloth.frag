// Two-sided fabric: soft diffuse light, some of it shining through, a sheen and a woven check.

uniform sampler2DShadow shadow_depth;
uniform int shadow_taps;

in vec3 point;
in vec3 front_normal;
in vec2 weave;
in float hollow;
flat in vec3 front_color;
flat in vec3 back_color;
out vec4 pixel;

const vec3 KEY = vec3(1.5, 1.4, 1.25);
const vec3 FILL = vec3(0.24, 0.27, 0.33);
const vec3 SKY = vec3(0.30, 0.33, 0.38);
const vec3 GROUND = vec3(0.15, 0.145, 0.14);

// The share of a pixel covered by stripes of `width`, one a unit. Integrated, so it never shimmers.
vec2 stripes(vec2 at, float width) {
    vec2 span = fwidth(at) + 1e-4;
    vec2 low = at + 0.5 * (width - span);
    vec2 high = low + span;
    return ((floor(high) - floor(low)) * width + min(fract(high), width) - min(fract(low), width)) / span;
}

float key_visibility(vec3 normal) {
    // Looking up from just off the lit side keeps the surface from shadowing itself.
    vec3 lifted = point + normal * (dot(normal, key_light) > 0.0 ? 2.5 : -2.5) * shadow_texel.y;
    vec3 at = light_coordinates(lifted);
    const mat2 GOLDEN_TURN = mat2(-0.7374, 0.6755, -0.6755, -0.7374);
    vec2 direction = vec2(0.8, 0.6) * shadow_texel.x;
    float lit = 0.0;
    for (int tap = 0; tap < shadow_taps; ++tap) {
        lit += texture(shadow_depth, at + vec3(direction * sqrt(float(tap) + 0.5), 0.0));
        direction = GOLDEN_TURN * direction;
    }
    return lit / float(shadow_taps);
}

void main() {
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 normal = side * front_normal / max(length(front_normal), 1e-6);
    vec3 view = normalize(eye - point);
    vec3 dye = gl_FrontFacing ? front_color : back_color;

    vec2 bands = stripes(weave * 8.0 + 0.5, 0.5);
    vec2 pinstripes = stripes(weave * 8.0, 0.03);
    float twill = stripes(vec2(weave.x + weave.y) * 220.0, 0.5).x - 0.5;
    vec3 color = dye * (1.08 - 0.13 * (bands.x + bands.y)) * (1.0 + 0.12 * twill);
    color = mix(color, 0.55 * sqrt(dye) + 0.15, 0.3 * max(pinstripes.x, pinstripes.y));

    float facing = dot(normal, key_light);
    // At grazing angles the shadow map is too coarse to trust, and there is little light to block.
    float visible = mix(0.6, key_visibility(normal), smoothstep(0.0, 0.3, abs(facing)));
    float openness = 1.0 - 0.55 * max(side * hollow, -0.3);
    vec3 fill_light = normalize(camera_axes * vec3(0.7, 0.15, 0.7));
    vec3 direct = KEY * mix(0.12, 1.0, visible);
    vec3 light = direct * max((facing + 0.15) / 1.15, 0.0)
               + openness * (mix(GROUND, SKY, 0.5 + 0.5 * normal.y) + FILL * max(dot(normal, fill_light), 0.0));
    vec3 through = 0.3 * direct * max(-facing, 0.0) * sqrt(front_color * back_color);

    // Fibres that stand off the surface catch the light where it turns away from the eye.
    float grazing = 1.0 - abs(dot(normal, view));
    vec3 sheen = 0.3 * grazing * grazing * grazing * (sqrt(dye) + 0.1) * light;

    pixel = vec4(to_display(color * light + through + sheen), 1.0);
}
