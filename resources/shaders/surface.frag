#version 120
uniform sampler2D u_texture;
uniform vec3 u_light;
uniform float u_shading;
varying vec3 v_normal;
varying vec2 v_uv;

void main() {
    // Four taps stand in for mipmaps, which would bleed between UV islands.
    vec2 a = 0.25 * (dFdx(v_uv) + dFdy(v_uv));
    vec2 b = 0.25 * (dFdx(v_uv) - dFdy(v_uv));
    vec3 colour = 0.25 * (texture2D(u_texture, v_uv + a) + texture2D(u_texture, v_uv - a)
        + texture2D(u_texture, v_uv + b) + texture2D(u_texture, v_uv - b)).rgb;
    vec3 normal = normalize(v_normal);
    float light = 1.0 + u_shading * 0.55 * (dot(normal, u_light) - 0.8);
    // A faint rim keeps dark clothes apart from a dark background.
    float rim = 0.09 * pow(1.0 - abs(normal.z), 3.0);
    gl_FragColor = vec4(colour * light + rim, 1.0);
}
