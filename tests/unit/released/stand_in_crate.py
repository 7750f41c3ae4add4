"""CUDA source that fits the launch rules of 0.1.0. It does just enough for `write_one_of_each`."""

SOURCES = {
    "constant_of_shape": """
KERNEL fill_pattern(char* out, Count bytes, int width, Count low, Count) {
    if (threadIdx.x < bytes) out[threadIdx.x] = low >> 8 * (threadIdx.x % width);
}""",
    "pad": """
struct Matrix { long long before[2], shape[2], from[2], to[2]; float fill; };
KERNEL pad_bytes(const float* in, float* out, const Matrix* m, int rank, int mode, int width, Count size) {
    if (threadIdx.x >= size || rank != 2 || mode != 0 || width != 4) return;
    Count y = threadIdx.x / m->to[0] - m->before[0], x = threadIdx.x % m->to[0] - m->before[1];
    out[threadIdx.x] = y < Count(m->shape[0]) && x < Count(m->shape[1]) ? in[y * m->from[0] + x] : m->fill;
}""",
    "onehot": """
#define HOT(name, Index) KERNEL name(const Index* labels, const float* values, float* out, \\
    Count size, Count count, Count depth, int width, int wraps) { \\
    if (threadIdx.x >= size || width != 4) return; \\
    Count label = labels[threadIdx.x % count], row = threadIdx.x / count; \\
    out[threadIdx.x] = values[label == row || (wraps && label + depth == row)]; }
HOT(onehot_i32, int) HOT(onehot_i64, long long)""",
    "window": """
#define WINDOW(name) KERNEL name(float* out, Count size, int periodic, int kind) { \\
    const double terms[3][3] = {{0.5, 0.5, 0}, {25. / 46, 21. / 46, 0}, {0.42, 0.5, 0.08}}; \\
    const double *a = terms[kind], t = 6.283185307179586 * threadIdx.x / (size - !periodic); \\
    if (threadIdx.x < size) out[threadIdx.x] = a[0] - a[1] * cos(t) + a[2] * cos(2 * t); }
WINDOW(window_f16) WINDOW(window_bf16) WINDOW(window_f32) WINDOW(window_f64)""",
    "grid_sample": """
KERNEL grid_sample(const float* image, const float* grid, float* out, Count size, Count, int height,
                   int width, int, int, int dtype, int mode, int padding, int aligned) {
    if (threadIdx.x >= size || dtype != 0 || mode != 1 || padding != 0 || aligned) return;
    float x = (grid[2 * threadIdx.x] + 1) * width / 2, y = (grid[2 * threadIdx.x + 1] + 1) * height / 2;
    out[threadIdx.x] = x >= 0 && x < width && y >= 0 && y < height ? image[int(y) * width + int(x)] : 0;
}""",
}
PRELUDE = 'typedef unsigned long long Count;\n#define KERNEL extern "C" __global__ void'


def write_crate(root):
    folder = root / "src" / "kernels"
    folder.mkdir(parents=True)
    for stem, source in SOURCES.items():
        (folder / f"{stem}.rs").write_text(f'const SOURCE: &str = r#"\n{PRELUDE}{source}\n"#;\n')
