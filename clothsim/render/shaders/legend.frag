uniform sampler2D card;
in vec2 screen;
out vec4 pixel;

void main() {
    vec4 texel = textureLod(card, screen * 0.5 + 0.5, 0.0);
    pixel = vec4(texel.rgb * texel.a, texel.a);
}
