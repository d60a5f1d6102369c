// Appended to a file that defines `shade`. `pixels.comp` does the same.

out vec4 result;

void main() {
    result = shade(gl_FragCoord.xy);
}
