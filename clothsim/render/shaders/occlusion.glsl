// Darkens creases and contacts: places that lie behind what is on both sides of them.
// It needs no normals, so a coarse mesh shows no facets. The floor's depth is worked out.

#if SAMPLES
uniform sampler2DMS depths;
#else
uniform sampler2D depths;
#endif
uniform vec2 clip_planes;

const int PAIRS = 8;
const float RADIUS = 0.06;  // of the cloth's size

// One over the depth, which is linear across any plane on screen.
float nearness(vec2 pixel, vec3 floor_plane, int number) {
    float stored = texelFetch(depths, ivec2(clamp(pixel, vec2(0.5), 1.0 / pixel_size - 0.5)), number).r;
    if (stored < 1.0) return mix(1.0 / clip_planes.x, 1.0 / clip_planes.y, stored);
    return max(dot(floor_plane, vec3(pixel, 1.0)), 0.0);
}

vec4 shade(vec2 pixel) {
    float height = eye.y - scenery_centre.y;
    vec3 falls = -vec3(view_slopes, -1.0) * transpose(camera_axes)[1];
    vec3 plane = vec3(2.0 * pixel_size * falls.xy, falls.z - falls.x - falls.y);
    plane = height > 0.0 ? plane / height : vec3(0.0);
    // Neighbours read different samples, so the average has smooth edges too.
    int number = int(pixel.x + pixel.y) % max(SAMPLES, 1);
    float here = nearness(pixel, plane, number);
    float radius = RADIUS * scenery_size;
    float pixels = min(radius * here / (2.0 * view_slopes.y), 0.01 * REACH_PERCENT) / pixel_size.y;
    if (pixels <= 2.0) return vec4(0.0);
    // Each pixel of a 4 × 4 block looks in other directions; laying the layer down averages them.
    ivec2 cell = ivec2(pixel) & 3;
    float turn = float(4 * cell.x + cell.y) * 0.3927;
    float start = fract(float(cell.x + 4 * cell.y) * 0.4375) + 0.03;
    vec2 direction = vec2(cos(turn), sin(turn));
    const mat2 GOLDEN_TURN = mat2(-0.7374, 0.6755, -0.6755, -0.7374);
    float hidden = 0.0;
    for (int pair = 0; pair < PAIRS; ++pair) {
        float share = (float(pair) + start) / float(PAIRS);
        vec2 offset = round(direction * share * pixels);
        vec2 rises = vec2(nearness(pixel + offset, plane, number), nearness(pixel - offset, plane, number)) - here;
        rises /= max(here * here * radius, 1e-12);  // Towards the eye, in radii.
        vec2 sines = rises * inversesqrt(rises * rises + share * share);
        // What is far in front merely hides this place; it does not enclose it.
        float close = clamp(1.5 - 0.5 * max(rises.x, rises.y), 0.0, 1.0);
        hidden += close * max(sines.x + sines.y - 0.12, 0.0);
        direction = GOLDEN_TURN * direction;
    }
    return vec4(min(hidden / float(PAIRS), 1.0));
}
