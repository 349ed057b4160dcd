#version 120
uniform vec3 u_background;
uniform vec3 u_ink;
uniform vec2 u_feet;
varying vec2 v_place;

void main() {
    vec2 cell = v_place * 4.0;
    vec2 to_line = abs(fract(cell + 0.5) - 0.5) / fwidth(cell);
    float line = 1.0 - min(min(to_line.x, to_line.y), 1.0);
    float fade = 1.0 - smoothstep(0.5, 1.5, length(v_place));
    float shadow = 1.0 - smoothstep(0.05, 0.5, length(v_place - u_feet));
    vec3 colour = mix(u_background, u_ink, fade * (0.07 + 0.13 * line));
    gl_FragColor = vec4(colour * (1.0 - 0.3 * shadow), 1.0);
}
