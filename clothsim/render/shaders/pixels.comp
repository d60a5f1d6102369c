// Appended to a file that defines `shade`. `pixels.frag` does the same.

layout(local_size_x = GROUP, local_size_y = GROUP) in;
#if FLOATS
layout(rgba16f, binding = 0) uniform image2D target;
#else
layout(rgba8, binding = 0) uniform image2D target;
#endif

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(target)))) return;
    vec4 result = shade(vec2(pixel) + 0.5);
#if BLENDED
    result += (1.0 - result.a) * imageLoad(target, pixel);
#endif
    imageStore(target, pixel, result);
}
