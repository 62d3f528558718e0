// The host functions that plugin.js imports. `jco guest-types wit --world-name reporter` writes them all.

declare module "sandweft:plugin/stdout@0.1.0" {
  export function writeLines(lines: string): void;
}
