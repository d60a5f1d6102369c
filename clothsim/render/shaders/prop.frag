// A collider, in satin paint. Either side may face out: meshes come with their normals flipped.

#include "lighting.glsl"

uniform vec3 color;
uniform vec2 marks;  // 1 for painted sectors, 1 for being selected

in vec3 point;
in vec3 own_point;
in vec3 front_normal;
#if PAINTED
uniform sampler2D image;
in vec4 tint;  // the mesh's own colour, and 1 where it has one
in vec2 uv;
#endif
out vec4 pixel;

void main() {
    vec3 normal = (gl_FrontFacing ? 1.0 : -1.0) * front_normal / max(length(front_normal), 1e-12);
    vec3 view = normalize(eye - point);

    // Alternate octants are darker, which shows a turn about any axis.
    vec3 signs = clamp(2.0 * own_point / (fwidth(own_point) + 1e-9), -1.0, 1.0);
    float octant = signs.x * signs.z * (abs(own_point.y) < 1e-9 ? 1.0 : signs.y);
    vec3 paint = color * (1.0 - marks.x * (0.22 + 0.22 * octant));
#if PAINTED
    paint = mix(paint, tint.rgb, tint.a);
#endif
#if TEXTURED
    paint *= texture(image, uv).rgb;
#endif

    float visible = key_visibility(point, normal);
    float facing = dot(normal, key_light);
    vec3 light = KEY * mix(0.12, 1.0, visible) * max(facing, 0.0) + ambient(normal);
    vec3 shade = paint * light + 0.1 * KEY * visible * highlight(normal, view, key_light, 20.0);
    float grazing = 1.0 - abs(dot(normal, view));
    shade += marks.y * vec3(0.2, 0.3, 0.45) * (0.15 + grazing * grazing * grazing);
    pixel = vec4(to_display(shade), 1.0);
}
