#version 120
uniform sampler2D u_texture;
uniform sampler2D u_normal_map;
uniform sampler2D u_opacity;
// The lights of core/render/studio.py.
uniform vec3 u_key;
uniform vec3 u_fill;
uniform vec3 u_rim;
uniform vec3 u_sky;
uniform vec3 u_highlight;
uniform float u_ambient;
uniform float u_sheen;
uniform float u_glow;
uniform float u_shading;
varying vec3 v_normal;
varying vec3 v_position;
varying vec2 v_uv;
varying float v_lit;

void main() {
    // Four taps stand in for mipmaps, which would bleed between UV islands.
    vec2 a = 0.25 * (dFdx(v_uv) + dFdy(v_uv));
    vec2 b = 0.25 * (dFdx(v_uv) - dFdy(v_uv));
    vec3 colour = 0.25 * (texture2D(u_texture, v_uv + a) + texture2D(u_texture, v_uv - a)
        + texture2D(u_texture, v_uv + b) + texture2D(u_texture, v_uv - b)).rgb;
    // The normal map's X runs along u, and its Y against v.
    vec2 dx = dFdx(v_uv), dy = dFdy(v_uv);
    vec3 right = dFdx(v_position) * dy.y - dFdy(v_position) * dx.y;
    vec3 up = dFdx(v_position) * dy.x - dFdy(v_position) * dx.x;
    vec2 tilt = (texture2D(u_normal_map, v_uv).xy * 255.0 - 128.0) / 127.0 * sign(dx.x * dy.y - dy.x * dx.y);
    vec3 normal = normalize(v_normal + tilt.x * right / (length(right) + 1e-18) + tilt.y * up / (length(up) + 1e-18));
    float key = v_lit * max(dot(normal, u_key), 0.0), rim = max(dot(normal, u_rim), 0.0);
    float light = u_ambient + key + max(dot(normal, u_fill), 0.0) + rim + dot(normal, u_sky);
    float white = u_shading * (u_sheen * key * pow(max(dot(normal, u_highlight), 0.0), 8.0) + u_glow * rim);
    if (texture2D(u_opacity, v_uv).r < 0.5) {
        discard;
    }
    gl_FragColor = vec4(colour * mix(1.0, sqrt(light), u_shading) + white * (1.0 - colour), 1.0);
}
