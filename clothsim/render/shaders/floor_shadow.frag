uniform sampler2D silhouette;
in vec2 map;
in vec3 point;
out vec4 pixel;

void main() {
    float shadow = textureLod(silhouette, map, 0.0).r * min(2.0 * floor_presence(point), 1.0);
    pixel = 0.36 * shadow * vec4(0.02, 0.03, 0.06, 1.0);
}
