import { z } from "zod";
import { messageOf } from "../../core/errors.js";
import { extractJson, objectsIn, tryParseJson } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";
import { oneLine, quote, startOfText } from "../../core/text.js";
import { compileJsonSchema } from "../../system/json-schema.js";
import { defineCheck } from "../define.js";
import * as field from "../fields.js";
import { gradeEachFile } from "../files.js";
import { passIf, skipped } from "../grades.js";
import { lookIn } from "../searched-text.js";

/** Of a file, or with no path of the reply, where the JSON may sit in a code fence or in prose. */
export const jsonSchema = defineCheck({
  schema: z.object({
    schema: z.record(z.string(), z.unknown()),
    path: field.text.optional(),
    /** Of a reply with several JSON objects, one that conforms is enough. */
    any_object: z.boolean().optional(),
  }),
  describe: (params) => `${params.path ?? "The reply"} conforms to its JSON Schema`,
  validate: ({ schema }) =>
    compileJsonSchema(schema).then(
      () => undefined,
      (error: unknown) => ({
        message: `This JSON Schema cannot be used: ${oneLine(messageOf(error))}.`,
        fix: "Correct it. It must stand alone, since a $ref to another file is not followed.",
      }),
    ),
  grade: async ({ schema, path, any_object }, { seen }) => {
    const validate = await compileJsonSchema(schema);
    const flawOf = (value: unknown, text: string): string | undefined => {
      if (value === undefined) return `is not JSON: ${quote(text)}`;
      const violation = validate(value);
      return violation && `breaks the schema: ${violation}`;
    };
    if (path)
      return gradeEachFile(seen, path, "conforms to the schema", (content) => flawOf(tryParseJson(content), content));

    const { text, isWhole } = await lookIn(
      seen,
      { first: "message" },
      (pieces) => startOfText(pieces, LIMITS.eventBytes),
      (found) => extractJson(found.text) !== undefined,
    );
    if (!isWhole) return skipped("the reply is too long to parse");
    const values = any_object ? objectsIn(text) : [extractJson(text)];
    const flaw = flawOf(values.find((value) => !flawOf(value, text)) ?? values[0], text);
    return passIf(!flaw, `the reply ${flaw ?? "conforms to the schema"}`);
  },
});
