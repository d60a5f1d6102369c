uniform samplerBuffer positions;  // x, y and z apart: three-channel buffers need OpenGL 4

vec3 position_of(int vertex) {
    return vec3(texelFetch(positions, 3 * vertex).r,
                texelFetch(positions, 3 * vertex + 1).r,
                texelFetch(positions, 3 * vertex + 2).r);
}
