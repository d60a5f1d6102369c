// Lays the premultiplied layer over the studio. Without multisampling, it blurs along edges.

uniform sampler2D layer;
uniform vec2 pixel_size;
uniform bool smooth_edges;
out vec4 pixel;

vec4 look(vec2 offset) {
    return textureLod(layer, (gl_FragCoord.xy + offset) * pixel_size, 0.0);
}

float brightness(vec2 offset) {
    return dot(look(offset), vec4(0.2, 0.4, 0.1, 0.6));
}

void main() {
    pixel = texelFetch(layer, ivec2(gl_FragCoord.xy), 0);
    if (smooth_edges) {
        float rising = brightness(vec2(0.5, 0.5)) - brightness(vec2(-0.5, -0.5));
        float falling = brightness(vec2(0.5, -0.5)) - brightness(vec2(-0.5, 0.5));
        vec2 along = vec2(falling - rising, rising + falling);
        float contrast = length(along);
        if (contrast > 0.12) {
            // The closer an edge is to an axis, the longer its steps and the further the blur goes.
            along /= max(2.0 * min(abs(along.x), abs(along.y)), 0.5 * contrast);
            pixel = 0.3 * pixel + 0.35 * (look(along) + look(-along));
        }
    }
}
