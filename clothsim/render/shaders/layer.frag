// Lays the premultiplied layer over the studio. Without multisampling, it softens the edges.

uniform sampler2D layer;
uniform vec2 pixel_size;
uniform bool smooth_edges;
out vec4 pixel;

void main() {
    // Off centre, one filtered look-up blends four pixels: all that software rendering can afford.
    pixel = textureLod(layer, (gl_FragCoord.xy + (smooth_edges ? 0.35 : 0.0)) * pixel_size, 0.0);
}
