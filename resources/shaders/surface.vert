#version 120
uniform mat4 u_view;
uniform mat4 u_projection;
attribute vec3 a_position;
attribute vec3 a_normal;
attribute vec2 a_uv;
varying vec3 v_normal;
varying vec3 v_position;
varying vec2 v_uv;

void main() {
    v_normal = (u_view * vec4(a_normal, 0.0)).xyz;
    v_position = (u_view * vec4(a_position, 1.0)).xyz;
    v_uv = a_uv;
    gl_Position = u_projection * u_view * vec4(a_position, 1.0);
}
