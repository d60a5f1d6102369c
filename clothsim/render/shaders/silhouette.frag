// A separable Gaussian blur of whatever the shadow map holds: across first, then down.
// Red is blurred a little and green a lot. Blue is green weighted by the caster's height.

uniform sampler2D shadow_depth;
uniform sampler2D silhouette;
uniform vec4 height;
uniform float texel;
in vec2 screen;
out vec4 pixel;

vec3 read(vec2 at) {
#if FIRST
    float depth = textureLod(shadow_depth, at, 0.0).r;
    float lift = clamp(2.5 * dot(height, vec4(vec3(at, depth) * 2.0 - 1.0, 1.0)), 0.0, 1.0);
    return depth < 1.0 ? vec3(1.0, 1.0, lift) : vec3(0.0);
#else
    return textureLod(silhouette, at, 0.0).rgb;
#endif
}

void main() {
    vec2 centre = screen * 0.5 + 0.5;
    vec2 stride = FIRST == 1 ? vec2(texel, 0.0) : vec2(0.0, texel);
    vec3 covered = vec3(0.0);
    vec3 total = vec3(0.0);
    for (int tap = -REACH; tap <= REACH; ++tap) {
        float square = float(tap * tap);
        vec2 weights = exp(-square / vec2(1.0 + 0.012 * REACH * REACH, 0.25 * REACH * REACH));
        covered += weights.xyy * read(centre + float(tap) * stride);
        total += weights.xyy;
    }
    pixel = vec4(covered / total, 1.0);
}
