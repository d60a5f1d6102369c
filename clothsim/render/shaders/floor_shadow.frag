// Sharp and dark where the caster is near the floor, soft and faint where it is high.

uniform sampler2D silhouette;
uniform bool overlay;  // whether the picture is to be laid over another
in vec2 map;
in vec3 point;
out vec4 pixel;

void main() {
    vec3 blurs = textureLod(silhouette, map, 0.0).rgb;
    float lift = clamp(blurs.b / max(blurs.g, 0.02) + 0.1, 0.0, 1.0);
    float shadow = mix(0.5 * blurs.r, 0.38 * blurs.g, lift);
    // A prop that runs off the map must not end its shadow in a straight cut.
    vec2 border = clamp(25.0 * min(map, 1.0 - map), 0.0, 1.0);
    shadow *= border.x * border.y * min(2.0 * floor_presence(point), 1.0);
    // Nor may the picture's own edge show.
    vec2 margin = min(gl_FragCoord.xy, 1.0 / pixel_size - gl_FragCoord.xy) * max(pixel_size.x, pixel_size.y);
    if (overlay) shadow *= smoothstep(0.01, 0.15, margin.x) * smoothstep(0.01, 0.15, margin.y);
    pixel = surroundings[2].x * shadow * vec4(0.02, 0.03, 0.06, 1.0);
}
