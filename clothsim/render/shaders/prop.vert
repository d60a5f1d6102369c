layout(location = 0) in vec3 position;
layout(location = 1) in vec3 own_normal;
#if PAINTED
layout(location = 2) in vec4 own_paint;
layout(location = 3) in vec2 own_uv;
out vec4 tint;
out vec2 uv;
#endif

uniform mat4 to_world;
uniform mat3 normal_to_world;
uniform bool solid_floor;
uniform float setback;  // m along the line of sight: smoothed cloth may graze a prop, and must win

out vec3 point;
out vec3 own_point;
out vec3 front_normal;

void main() {
#if PAINTED
    tint = own_paint;
    uv = own_uv;
#endif
    own_point = position;
    point = (to_world * vec4(position, 1.0)).xyz;
    front_normal = normal_to_world * own_normal;
    // The floor has no depth of its own to hide what is sunk into it. One that is only
    // scenery hides nothing, which must be said here: llvmpipe clips even with clipping off.
    gl_ClipDistance[0] = solid_floor ? point.y - scenery_centre.y + 1e-4 * scenery_size : 1.0;
    gl_Position = world_to_clip * vec4(point + setback * normalize(point - eye), 1.0);
}
