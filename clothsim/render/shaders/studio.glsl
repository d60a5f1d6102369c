// Prepended to every shader: the view, the lights and the way to the screen.

uniform mat4 world_to_clip;
uniform mat3 camera_axes;  // columns right, up, back
uniform vec3 eye;
uniform vec2 view_slopes;  // half the view's width and height at unit depth
uniform vec2 pixel_size;   // in widths and heights of the picture

uniform vec3 scenery_centre;  // the point of the floor under the cloth
uniform float scenery_size;   // the cloth's longest side, m

uniform vec3 key_light;  // unit vector towards it
uniform mat3 lamps;         // columns: the colours of the key, the fill and the rim light
uniform mat3 surroundings;  // columns: the sky's light, the ground's, and the floor shadow's strength
uniform mat4 world_to_light;
uniform vec2 shadow_texel;  // the spacing of look-ups in the map, and in metres

vec3 light_coordinates(vec3 point) {
    return (world_to_light * vec4(point, 1.0)).xyz * 0.5 + 0.5;
}

// How much of the floor shows at a point of it: a pool of light around the cloth. It melts away as
// the eye comes down to it, instead of vanishing at once.
float floor_presence(vec3 point) {
    vec2 offset = (point.xz - scenery_centre.xz) / scenery_size;
    float pool = 1.0 / (1.0 + 0.11 * dot(offset, offset));
    return pool * pool * clamp((eye.y - scenery_centre.y) / scenery_size * 4.0, 0.0, 1.0);
}

// Linear light to sRGB, with a shoulder that keeps highlights from clipping and gold from turning
// lemon. Two square roots stand in for the power, which costs far more in software.
vec3 to_display(vec3 light) {
    float peak = max(light.r, max(light.g, light.b));
    vec3 root = sqrt(light * inversesqrt(1.0 + 0.58 * peak * mix(light, vec3(peak), 0.3)));
    return mix(root, sqrt(root), 0.13);
}
