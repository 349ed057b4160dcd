#version 120
uniform vec3 u_background;
uniform vec3 u_ink;
uniform sampler2D u_shadow;
uniform float u_radius;
varying vec2 v_place;

void main() {
    vec2 cell = v_place * 4.0;
    vec2 to_line = abs(fract(cell + 0.5) - 0.5) / fwidth(cell);
    float line = 1.0 - min(min(to_line.x, to_line.y), 1.0);
    float fade = smoothstep(0.0, 1.0, u_radius - length(v_place));
    float shadow = texture2D(u_shadow, 0.5 * v_place / u_radius + 0.5).r;
    vec3 colour = mix(u_background, u_ink, fade * (0.14 + 0.07 * line));
    gl_FragColor = vec4(colour * (1.0 - 0.6 * fade * shadow), 1.0);
}
