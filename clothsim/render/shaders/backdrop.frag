// The backdrop and an endless floor that fades into it, found by casting the pixel's ray.
// Colours here are sRGB.

in vec2 screen;
out vec4 pixel;

const vec3 HORIZON = vec3(0.215, 0.235, 0.275);
const vec3 ZENITH = vec3(0.105, 0.118, 0.15);
const vec3 FLOOR = vec3(0.46, 0.475, 0.505);

void main() {
    vec3 ray = camera_axes * vec3(screen * view_slopes, -1.0);
    float rise = clamp(ray.y * 2.5, 0.0, 1.0);
    vec3 color = mix(HORIZON, ZENITH, rise * (2.0 - rise));

    float height = max(eye.y - stage_centre.y, 0.0);
    vec3 point = eye + ray * (height / max(-ray.y, 1e-4));
    float presence = ray.y < 0.0 ? floor_presence(point) : 0.0;

    // Faint lines give the scale and make the camera's motion legible.
    float spacing = exp2(floor(log2(stage_size * 0.3)));
    vec2 cell = point.xz / spacing;
    vec2 width = fwidth(cell) + 1e-6;
    vec2 lines = clamp(1.0 - abs(fract(cell + 0.5) - 0.5) / width, 0.0, 1.0) * clamp(1.0 - 5.0 * width, 0.0, 1.0);
    color = mix(color, FLOOR * (1.0 - 0.08 * max(lines.x, lines.y)), presence);

    color *= 1.0 - 0.07 * dot(screen, screen);

    // Half a level of fixed noise keeps the dark gradients from banding.
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    pixel = vec4(color + noise / 255.0, 1.0);
}
