// How much of a block of the shadow map holds a caster. Blue is weighted by the caster's height.
// With only one look-up a block, the edge of a moving shadow would crawl.

uniform sampler2D source;
uniform vec4 height;
uniform float texel;

vec4 shade(vec2 pixel) {
    vec3 covered = vec3(0.0);
    vec2 offset = vec2(0.375, 0.125);
    for (int tap = 0; tap < 4; ++tap) {
        vec2 at = (pixel + offset) * texel;
        float depth = textureLod(source, at, 0.0).r;
        float lift = clamp(2.5 * dot(height, vec4(vec3(at, depth) * 2.0 - 1.0, 1.0)), 0.0, 1.0);
        covered += depth < 1.0 ? vec3(1.0, 1.0, lift) : vec3(0.0);
        offset = vec2(-offset.y, offset.x);
    }
    return vec4(0.25 * covered, 1.0);
}
