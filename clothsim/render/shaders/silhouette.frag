// A separable Gaussian blur of whatever the shadow map holds: across first, then down.

uniform sampler2DShadow shadow_depth;
uniform sampler2D silhouette;
uniform bool first_pass;
in vec2 screen;
out vec4 pixel;

void main() {
    vec2 centre = screen * 0.5 + 0.5;
    float covered = 0.0;
    float total = 0.0;
    for (int tap = -7; tap <= 7; ++tap) {
        float weight = exp(-float(tap * tap) / 18.0);
        float offset = float(tap) / 128.0;
        covered += weight * (first_pass
            ? 1.0 - texture(shadow_depth, vec3(centre + vec2(offset, 0.0), 0.9999))
            : textureLod(silhouette, centre + vec2(0.0, offset), 0.0).r);
        total += weight;
    }
    pixel = vec4(covered / total);
}
