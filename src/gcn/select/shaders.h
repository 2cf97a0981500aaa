/* The handlers that shaders.def names. */
#ifndef WAVEC_GCN_SELECT_SHADERS_H
#define WAVEC_GCN_SELECT_SHADERS_H

/* clang-format off */
#define SHADER_HANDLERS(X)                                                                         \
    /* whole_wave.c */                                                                             \
    X(whole_wave) X(set_inactive) X(structured) X(shuffle) X(input_register)                       \
    /* graphics.c */                                                                               \
    X(keep_lanes) X(whole_quad) X(export) X(interpolate) X(parameter_load)                         \
    X(interpolate_registers) X(geometry_register) X(intersect_ray) X(intersect_wide) X(ray_stack)  \
    /* images.c */                                                                                 \
    X(image)
/* clang-format on */

#endif
