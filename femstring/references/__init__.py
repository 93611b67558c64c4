"""Reference solutions. They share no solver with the finite elements, since independence is their purpose."""
