// The backdrop and an endless floor that fades into it, found by casting the pixel's ray.
// Colours here are sRGB.

const vec3 HORIZON = vec3(0.215, 0.235, 0.275);
const vec3 ZENITH = vec3(0.105, 0.118, 0.15);
const vec3 FLOOR = vec3(0.46, 0.475, 0.505);

uniform bool grid;

vec4 shade(vec2 pixel) {
    vec2 screen = 2.0 * pixel * pixel_size - 1.0;
    vec3 ray = camera_axes * vec3(screen * view_slopes, -1.0);
    float rise = clamp(ray.y * 2.5, 0.0, 1.0);
    vec3 color = mix(HORIZON, ZENITH, rise * (2.0 - rise));

    float height = max(eye.y - scenery_centre.y, 0.0);
    float fall = max(-ray.y, 1e-4);
    vec3 point = eye + ray * (height / fall);
    float presence = ray.y < 0.0 ? floor_presence(point) : 0.0;

    // Faint lines give the scale and make the camera's motion legible.
    float spacing = exp2(floor(log2(scenery_size * 0.3)));
    vec2 cell = point.xz / spacing;
    vec2 sweep = abs(camera_axes[0].xz) + abs(camera_axes[1].xz + ray.xz * camera_axes[1].y / fall);
    vec2 width = sweep * (2.0 * view_slopes.y * pixel_size.y * height / (fall * spacing)) + 1e-6;  // of a pixel
    vec2 lines = clamp(1.0 - abs(fract(cell + 0.5) - 0.5) / width, 0.0, 1.0) * clamp(1.0 - 5.0 * width, 0.0, 1.0);
    color = mix(color, FLOOR * (1.0 - 0.08 * float(grid) * max(lines.x, lines.y)), presence);

    color *= 1.0 - 0.07 * dot(screen, screen);

    // Half a level of fixed noise keeps the dark gradients from banding.
    float noise = fract(dot(pixel, vec2(0.7548777, 0.5698403))) - 0.5;
    return vec4(color + noise / 255.0, 1.0);
}
