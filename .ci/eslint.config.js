import js from "@eslint/js";
import globals from "globals";

const asMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { "no-restricted-properties": ["error", ...asMarkup] } },
];
