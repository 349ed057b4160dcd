#version 120
uniform mat4 u_view;
uniform mat4 u_projection;
attribute vec3 a_position;
attribute vec3 a_normal;
attribute vec2 a_uv;
attribute float a_lit;
varying vec3 v_normal;
varying vec3 v_position;
varying vec2 v_uv;
varying float v_lit;

void main() {
    v_normal = a_normal;
    v_position = a_position;
    v_uv = a_uv;
    v_lit = a_lit;
    gl_Position = u_projection * u_view * vec4(a_position, 1.0);
}
