import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The content security policy admits no data: URL.
    assetsInlineLimit: 0,
    // Older targets would rewrite light-dark(), which the theme switch relies on.
    cssTarget: ["chrome123", "firefox128", "safari17.5"],
    chunkSizeWarningLimit: 700,
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  server: {
    proxy: {
      "/v1": { target: "http://127.0.0.1:8470", changeOrigin: true, headers: { Origin: "http://127.0.0.1:8470" } },
    },
  },
});
