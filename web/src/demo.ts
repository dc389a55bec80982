import type { Draft } from "./types.ts";
export const examples: Draft[] = [];
export const questions: string[] = [];
export const overview: { name: string; description: string; tiles: (Draft & { title: string; wide?: boolean })[] } = {
  name: "",
  description: "",
  tiles: [],
};
