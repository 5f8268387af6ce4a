// The API's documentation.

// Swagger UI ticks "Send empty value" for each blank field of a form. An upload's empty field
// clears the option that the last version had, so here that takes a tick by hand.
const unticked = (Box, { React }) => (props) =>
  React.createElement(Box, {
    ...props,
    isIncludedOptions: { ...props.isIncludedOptions, defaultValue: false },
  });

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  plugins: [() => ({ wrapComponents: { ParameterIncludeEmpty: unticked } })],
  validatorUrl: null, // by default it sends the document's address to an online validator
});
