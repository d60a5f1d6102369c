// Shades the square as a glossy bead.

uniform vec3 color;
in vec2 offset;
out vec4 pixel;

void main() {
    float from_centre = length(offset);
    float coverage = clamp((1.0 - from_centre) / fwidth(from_centre), 0.0, 1.0);
    if (coverage == 0.0) discard;
    vec3 normal = camera_axes * vec3(offset, sqrt(max(1.0 - from_centre * from_centre, 0.0)));
    float glint = pow(max(dot(normal, normalize(key_light + camera_axes[2])), 1e-6), 40.0);
    float light = 0.2 + 0.35 * dot(normal, camera_axes[2]) + 0.7 * max(dot(normal, key_light), 0.0);
    pixel = coverage * vec4(to_display(color * light + glint), 1.0);
}
