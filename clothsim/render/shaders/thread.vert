// A ribbon between two points that faces the eye, one an instance.

layout(location = 0) in vec3 start;
layout(location = 1) in vec3 end;
uniform float width;  // as a share of the picture's height

void main() {
    vec3 point = (gl_VertexID & 1) == 0 ? start : end;
    vec3 across = cross(end - start, eye - point);
    float half_width = max(width, pixel_size.y) * view_slopes.y * dot(eye - point, camera_axes[2]);
    point += across / max(length(across), 1e-20) * half_width * float((gl_VertexID & 2) - 1);
    gl_Position = world_to_clip * vec4(point, 1.0);
}
