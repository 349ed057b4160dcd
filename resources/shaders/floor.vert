#version 120
uniform mat4 u_view;
uniform mat4 u_projection;
attribute vec2 a_place;
varying vec2 v_place;

void main() {
    v_place = a_place;
    gl_Position = u_projection * u_view * vec4(a_place.x, 0.0, a_place.y, 1.0);
}
