// get_global_id and sqrt come from the device libraries.
kernel void scale(global float *values, float factor) {
    size_t i = get_global_id(0);
    values[i] = factor * sqrt(values[i]);
    if (i == 3)
        printf("item %d has %.1f\n", (int)i, values[i]);
}
