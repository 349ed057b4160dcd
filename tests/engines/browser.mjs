// node browser.mjs NODE_MODULES CHROMIUM: runs ./script.js in a page, and writes what it returns to ./result.json.
// Every request is answered from the disk, and nothing listens on a port.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const [modules, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(path.join(modules, "/"))("playwright-core");
const imports = {
  three: "/modules/three/build/three.module.js",
  "three/addons/": "/modules/three/examples/jsm/",
  "@pixiv/three-vrm": "/modules/@pixiv/three-vrm/lib/three-vrm.module.js",
};
const flags = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update";
const browser = await chromium.launch({ executablePath, args: [...flags.split(" "), "--disable-sync"] });
try {
  const page = await browser.newPage();
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  await page.route("**/*", (route) => {
    const name = decodeURIComponent(new URL(route.request().url()).pathname);
    if (name === "/") {
      return route.fulfill({ contentType: "text/html", body: `<script type="importmap">${JSON.stringify({ imports })}</script>` });
    }
    const file = name === "/stage.js" ? new URL("stage.js", import.meta.url).pathname : name.replace(/^\/modules/, modules);
    return route.fulfill({ path: file === name ? `.${name}` : decodeURIComponent(file) });
  });
  await page.goto("http://localhost/");
  const result = await page.evaluate(async () => JSON.stringify(await (await import("/script.js")).default()));
  if (complaints.length) throw new Error(complaints.join("\n"));
  fs.writeFileSync("result.json", result);
} finally {
  await browser.close();
}
