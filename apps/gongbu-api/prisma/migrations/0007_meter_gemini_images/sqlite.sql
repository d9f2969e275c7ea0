-- A model that still has the default price for each image is metered instead.
UPDATE "Provider" SET "models" = replace(replace(replace("models",
  '{"model":"gemini-3.1-flash-lite-image","pricing":[{"image_size":"1k","rates":{"image":"0.0336"}}]}',
  '{"model":"gemini-3.1-flash-lite-image","pricing":[]}'),
  '{"model":"gemini-3.1-flash-image","pricing":[{"image_size":"1k","rates":{"image":"0.067"}},{"image_size":"2k","rates":{"image":"0.101"}},{"image_size":"4k","rates":{"image":"0.151"}}]}',
  '{"model":"gemini-3.1-flash-image","pricing":[]}'),
  '{"model":"gemini-3-pro-image","pricing":[{"image_size":"1k","rates":{"image":"0.134"}},{"image_size":"2k","rates":{"image":"0.134"}},{"image_size":"4k","rates":{"image":"0.24"}}]}',
  '{"model":"gemini-3-pro-image","pricing":[]}')
WHERE "name" = 'gemini';
