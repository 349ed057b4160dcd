#version 120
uniform sampler2D u_texture;
uniform sampler2D u_normal_map;
uniform sampler2D u_opacity;
uniform vec3 u_light;
uniform float u_shading;
varying vec3 v_normal;
varying vec3 v_position;
varying vec2 v_uv;

void main() {
    // Four taps stand in for mipmaps, which would bleed between UV islands.
    vec2 a = 0.25 * (dFdx(v_uv) + dFdy(v_uv));
    vec2 b = 0.25 * (dFdx(v_uv) - dFdy(v_uv));
    vec3 colour = 0.25 * (texture2D(u_texture, v_uv + a) + texture2D(u_texture, v_uv - a)
        + texture2D(u_texture, v_uv + b) + texture2D(u_texture, v_uv - b)).rgb;
    vec3 normal = normalize(v_normal);
    // The normal map's X runs along u, and its Y against v.
    vec2 dx = dFdx(v_uv), dy = dFdy(v_uv);
    vec3 right = dFdx(v_position) * dy.y - dFdy(v_position) * dx.y;
    vec3 up = dFdx(v_position) * dy.x - dFdy(v_position) * dx.x;
    vec2 tilt = (texture2D(u_normal_map, v_uv).xy * 255.0 - 128.0) / 127.0 * sign(dx.x * dy.y - dy.x * dx.y);
    vec3 tilted = normal + tilt.x * right / (length(right) + 1e-18) + tilt.y * up / (length(up) + 1e-18);
    float light = 1.0 + u_shading * 0.55 * (dot(tilted, u_light) - 0.8);
    // A faint rim keeps dark clothes apart from a dark background.
    float rim = 0.09 * pow(1.0 - abs(normal.z), 3.0);
    if (texture2D(u_opacity, v_uv).r < 0.5) {
        discard;
    }
    gl_FragColor = vec4(colour * light + rim, 1.0);
}
